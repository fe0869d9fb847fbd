import "./overlays.css";
import { X } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useRef } from "react";
import { Button, classes } from "./Button";

interface Props {
  title: string;
  onClose(): void;
  children: ReactNode;
  /** Buttons for the foot. */
  actions?: ReactNode;
  className?: string;
}

/** A modal dialog, open while it is mounted. Focus starts on the element with `data-autofocus`, if there is one. */
export function Dialog({ title, onClose, children, actions, className }: Props) {
  const element = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("[data-autofocus]")?.focus();
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={element}
      className={classes("dialog", className)}
      aria-labelledby={titleId}
      onCancel={(event) => event.target === element.current && onClose()}
      onPointerDown={(event) => event.target === element.current && onClose()}
    >
      <div className="dialog-head">
        <h2 id={titleId}>{title}</h2>
        <Button variant="quiet" small icon={X} label="Close" onClick={onClose} />
      </div>
      <div className="dialog-body">{children}</div>
      {actions && <div className="dialog-actions">{actions}</div>}
    </dialog>
  );
}
