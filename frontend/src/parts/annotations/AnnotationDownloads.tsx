import { Download } from "lucide-react";
import { type Params, withQuery } from "../../api/http";
import type { ButtonProps } from "../../ui/Button";
import { Menu } from "../../ui/Menu";

/** The annotations of a selection, as a file. */
export function AnnotationDownloads({ selection, button }: { selection: Params; button: ButtonProps }) {
  return (
    <Menu name="Download annotations" button={{ variant: "quiet", small: true, icon: Download, ...button }}>
      {["CSV", "JSONL"].map((format) => (
        <a
          key={format}
          role="menuitem"
          className="menu-item annotation-download"
          href={withQuery(`/api/v1/annotations.${format.toLowerCase()}`, selection)}
          download
          onClick={(event) => event.currentTarget.closest<HTMLElement>("[popover]")?.hidePopover()}
        >
          Notes, labels and scores as {format}
        </a>
      ))}
    </Menu>
  );
}
