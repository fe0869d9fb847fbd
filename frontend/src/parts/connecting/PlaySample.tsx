import { Play } from "lucide-react";
import { useState } from "react";
import { boot } from "../../api/boot";
import { send, withQuery } from "../../api/http";
import { Button, type ButtonProps } from "../../ui/Button";
import { navigate } from "../../ui/router";
import { toastFailure } from "../../ui/Toast";
import { isWorthNaming, useTargetProject } from "../editing/targetProject";

/** Starts the bundled run, and opens it while it plays. */
export function PlaySample({ variant = "primary" }: Pick<ButtonProps, "variant">) {
  const [starting, setStarting] = useState(false);
  const project = useTargetProject();
  async function play() {
    setStarting(true);
    try {
      navigate((await send<{ url: string }>("POST", withQuery("/api/ui/sample", { project }))).url);
    } catch (error) {
      toastFailure(error);
      setStarting(false);
    }
  }
  if (!boot.can_write) return null;
  return (
    <Button
      variant={variant}
      icon={Play}
      disabled={starting}
      title={isWorthNaming(project) ? `In the project ${project}` : undefined}
      onClick={play}
    >
      Play a sample run
    </Button>
  );
}
