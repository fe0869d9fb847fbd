import "./DropAnywhere.css";
import { FileUp } from "lucide-react";
import { useEffect, useState } from "react";
import { isWorthNaming, refusalOf, useTargetProject } from "../../../parts/editing/targetProject";
import { toastFailure } from "../../../ui/Toast";
import { UploadPanel } from "./UploadPanel";
import { droppedFiles, upload } from "./upload";

const carriesFiles = (event: DragEvent) => event.dataTransfer?.types.includes("Files") ?? false;

/** Takes files and folders that are dropped on any page, and shows how their import goes. */
export function DropAnywhere() {
  const [hovering, setHovering] = useState(false);
  const project = useTargetProject();

  useEffect(() => {
    const stop = new AbortController();
    const listen = (name: "dragenter" | "dragleave" | "dragover" | "drop", handle: (event: DragEvent) => void) =>
      addEventListener(name, (event) => carriesFiles(event) && handle(event), { signal: stop.signal });
    // Each element that the pointer crosses is entered before the last is left.
    let depth = 0;
    const reach = (next: number) => {
      depth = Math.max(next, 0);
      setHovering(depth > 0);
    };
    listen("dragenter", () => reach(depth + 1));
    listen("dragleave", () => reach(depth - 1));
    listen("dragover", (event) => event.preventDefault());
    listen("drop", (event) => {
      event.preventDefault();
      reach(0);
      if (event.dataTransfer) droppedFiles(event.dataTransfer).then(upload, toastFailure);
    });
    return () => stop.abort();
  }, []);

  return (
    <>
      {hovering && (
        <div className="drop-veil">
          <FileUp />
          <strong>{refusalOf(project) ?? `Drop to import${isWorthNaming(project) ? ` into ${project}` : ""}`}</strong>
          <span className="muted">ATOF, ATIF or OTLP files, a Harbor job, a folder or a zip</span>
        </div>
      )}
      <UploadPanel />
    </>
  );
}
