import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { useSearchParams } from "react-router";

import { bytes } from "../base/format";
import { useTenant } from "../shell/tenant";
import { Page } from "../ui/parts";
import { type Done, Progress } from "../ui/Progress";
import { Failure } from "../ui/states";
import { DropZone } from "./DropZone";
import { LoadForm } from "./LoadForm";
import { discard, type Upload, upload } from "./uploads";

export function Load(): ReactNode {
  const { path } = useTenant();
  const space = useSearchParams()[0].getAll("ns");
  const [sent, setSent] = useState<Done>();
  // Aborting it ends the uploads, and deletes those that have arrived.
  const stagedRef = useRef<AbortController>(undefined);
  useEffect(() => () => stagedRef.current?.abort(), []);
  const staging = useMutation({
    mutationFn: async (files: File[]) => {
      const staged = (stagedRef.current = new AbortController());
      const uploads: Upload[] = [];
      staged.signal.addEventListener("abort", () => discard(path, uploads));
      try {
        for (const file of files) {
          const show = (done_bytes: number): void =>
            setSent({ doing: `Uploading ${file.name}`, done_bytes, total_bytes: file.size });
          show(0);
          uploads.push(await upload(path, file, staged.signal, show));
        }
      } catch (error) {
        staged.abort();
        throw error;
      }
      return uploads;
    },
  });
  const giveUp = (): void => {
    stagedRef.current?.abort();
    staging.reset();
  };
  return (
    <Page title="Load files">
      {staging.error && <Failure error={staging.error} />}
      {(staging.isIdle || staging.isError) && <DropZone onFiles={staging.mutate} />}
      {staging.isPending && (
        <div className="row">
          {sent && <Progress of={sent} />}
          <button onClick={giveUp}>Cancel</button>
        </div>
      )}
      {staging.data && (
        <>
          <div className="row wrap">
            <span>{staging.data.map((file) => `${file.name} (${bytes(file.bytes)})`).join(", ")}</span>
            <button onClick={giveUp}>Choose other files</button>
          </div>
          <LoadForm uploads={staging.data} space={space} onLoaded={() => stagedRef.current?.abort()} />
        </>
      )}
    </Page>
  );
}
