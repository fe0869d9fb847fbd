import { Play } from "lucide-react";
import { useState } from "react";
import { boot } from "../../api/boot";
import { messageOf, send } from "../../api/http";
import { Button, type ButtonProps } from "../../ui/Button";
import { navigate } from "../../ui/router";
import { toast } from "../../ui/Toast";

/** Starts the bundled run, and opens it while it plays. */
export function PlaySample({ variant = "primary" }: Pick<ButtonProps, "variant">) {
  const [starting, setStarting] = useState(false);
  async function play() {
    setStarting(true);
    try {
      navigate((await send<{ url: string }>("POST", "/api/ui/sample")).url);
    } catch (error) {
      toast(messageOf(error), "error");
      setStarting(false);
    }
  }
  if (!boot.can_write) return null;
  return (
    <Button variant={variant} icon={Play} disabled={starting} onClick={play}>
      Play a sample run
    </Button>
  );
}
