import { Copy, Download } from "lucide-react";
import { useState } from "react";
import { NONE } from "../../model/tree";
import { useExplorer } from "../../trace/context";
import { copyMarkdown, download, EXPORTS } from "../../trace/exports";
import { useCommands } from "../../ui/commandRegistry";
import { Menu, MenuItem } from "../../ui/Menu";

export function ExportMenu() {
  const { source, selected, selectedKey } = useExplorer();
  const [asTools, setAsTools] = useState(false);
  useCommands([
    ...EXPORTS.map(({ format, title }) => ({ group: "Export", title, run: () => download(source, format, asTools) })),
    { group: "Export", title: "Copy everything as Markdown", run: () => copyMarkdown(source, null) },
  ]);
  return (
    <Menu name="Export" button={{ icon: Download, children: <span className="heading-word">Export</span> }}>
      {EXPORTS.map(({ format, title, hint }) => (
        <MenuItem key={format} icon={Download} hint={hint} onSelect={() => download(source, format, asTools)}>
          {title}
        </MenuItem>
      ))}
      <hr />
      <MenuItem
        checked={asTools}
        hint="In ATIF and OTLP, for viewers that need it"
        onSelect={() => setAsTools(!asTools)}
      >
        Write marks as tool calls
      </MenuItem>
      <hr />
      <MenuItem icon={Copy} onSelect={() => copyMarkdown(source, null)}>
        Copy everything as Markdown
      </MenuItem>
      <MenuItem icon={Copy} disabled={selected === NONE} onSelect={() => copyMarkdown(source, selectedKey)}>
        Copy the selected subtree as Markdown
      </MenuItem>
    </Menu>
  );
}
