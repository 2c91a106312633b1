import type { ReactNode } from "react";
import Markdown, { type Components } from "react-markdown";
import gfm from "remark-gfm";

/** A picture would be fetched, so only its text is shown. The page has the one heading of the first rank. */
const components: Components = {
  img: ({ alt }) => <i>{alt}</i>,
  a: ({ href, children }) =>
    href ? (
      <a href={href} rel="noreferrer noopener" target="_blank">
        {children}
      </a>
    ) : (
      children
    ),
  input: ({ checked }) => (checked ? "☑" : "☐"),
  h1: "h2",
};

/** HTML in it stays text, and no link runs anything. */
export function Prose({ text }: { text: string }): ReactNode {
  return (
    <div className="prose">
      <Markdown remarkPlugins={[gfm]} components={components}>
        {text}
      </Markdown>
    </div>
  );
}
