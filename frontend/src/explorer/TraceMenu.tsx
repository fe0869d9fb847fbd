import { Ellipsis, Pencil, Pin, PinOff } from "lucide-react";
import { useId, useState } from "react";
import { messageOf, send } from "../api/http";
import type { Trace } from "../api/types";
import { useCommands } from "../commands/registry";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Menu, MenuItem } from "../ui/Menu";
import { toast } from "../ui/Toast";
import { useExplorer } from "./context";

export function TraceMenu({ trace }: { trace: Trace }) {
  const { replaceTrace } = useExplorer();
  const [renaming, setRenaming] = useState(false);
  const formId = useId();

  async function change(changes: { name?: string; pinned?: boolean }) {
    try {
      replaceTrace(await send<Trace>("PATCH", `/api/v1/traces/${trace.id}`, changes));
      setRenaming(false);
    } catch (error) {
      toast(messageOf(error), "error");
    }
  }

  const rename = { title: "Rename", run: () => setRenaming(true) };
  const pin = { title: trace.pinned ? "Unpin" : "Pin", run: () => change({ pinned: !trace.pinned }) };
  useCommands([rename, pin].map((command) => ({ ...command, group: "Trace" })));
  return (
    <>
      <Menu name="Trace" button={{ variant: "quiet", icon: Ellipsis, label: "More about this trace" }}>
        <MenuItem icon={Pencil} onSelect={rename.run}>
          {rename.title}
        </MenuItem>
        <MenuItem icon={trace.pinned ? PinOff : Pin} hint="Pruning spares a pinned trace" onSelect={pin.run}>
          {pin.title}
        </MenuItem>
      </Menu>
      {renaming && (
        <Dialog
          title="Rename the trace"
          onClose={() => setRenaming(false)}
          actions={
            <Button variant="primary" type="submit" form={formId}>
              Rename
            </Button>
          }
        >
          <form id={formId} className="heading-rename" action={(form) => change({ name: String(form.get("name")) })}>
            <input className="input" name="name" aria-label="Name" defaultValue={trace.name} data-autofocus />
          </form>
        </Dialog>
      )}
    </>
  );
}
