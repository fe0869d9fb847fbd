import { CircleAlert, Info, LoaderCircle, type LucideIcon, TriangleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";
import { messageOf } from "../api/http";
import { Button } from "./Button";

/** There is nothing to show. The children say why, or what to do. */
export function Empty({ title, icon: Icon, children }: { title: string; icon?: LucideIcon; children?: ReactNode }) {
  return (
    <div className="state">
      {Icon && <Icon />}
      <strong>{title}</strong>
      {children && <div>{children}</div>}
    </div>
  );
}

export function Loading({ children = "Loading…" }: { children?: ReactNode }) {
  return (
    <div className="state" role="status">
      <LoaderCircle className="spin" />
      <div>{children}</div>
    </div>
  );
}

interface FailedProps {
  title?: string;
  error: unknown;
  retry?(): void;
}

export function Failed({ title = "This could not be loaded", error, retry }: FailedProps) {
  return (
    <div className="state" role="alert">
      <CircleAlert />
      <strong>{title}</strong>
      <div>{messageOf(error)}</div>
      {retry && <Button onClick={retry}>Try again</Button>}
    </div>
  );
}

export function Notice({ tone = "plain", children }: { tone?: "plain" | "warn" | "error"; children: ReactNode }) {
  const Icon = { plain: Info, warn: TriangleAlert, error: CircleAlert }[tone];
  return (
    <div className={`notice ${tone}`}>
      <Icon />
      <div>{children}</div>
    </div>
  );
}

/** Keeps a fault in one view from blanking the whole page. */
export class Boundary extends Component<{ children: ReactNode }, { error: unknown }> {
  override state = { error: null };

  static getDerivedStateFromError(error: unknown) {
    return { error };
  }

  override render() {
    const { error } = this.state;
    if (error === null) return this.props.children;
    return <Failed title="This could not be drawn" error={error} retry={() => this.setState({ error: null })} />;
  }
}
