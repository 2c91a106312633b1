import { type ReactNode, useState } from "react";

export function DropZone({ onFiles }: { onFiles: (files: File[]) => void }): ReactNode {
  const [isOver, setOver] = useState(false);
  return (
    <div
      className={`empty stack${isOver ? " over" : ""}`}
      onDragOver={(event) => {
        event.preventDefault();
        setOver(true);
      }}
      onDragLeave={() => setOver(false)}
      onDrop={(event) => {
        event.preventDefault();
        setOver(false);
        if (event.dataTransfer.files.length > 0) onFiles([...event.dataTransfer.files]);
      }}
    >
      <strong>Drop files here</strong>
      <div>CSV, TSV, JSON, JSON Lines or Parquet, compressed or not. Several go into one table.</div>
      <div>
        <input
          type="file"
          multiple
          aria-label="Files"
          onChange={({ target }) => {
            if (target.files?.length) onFiles([...target.files]);
          }}
        />
      </div>
    </div>
  );
}
