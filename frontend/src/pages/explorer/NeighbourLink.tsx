import type { LucideIcon } from "lucide-react";
import { Button } from "../../ui/Button";
import { Link } from "../../ui/router";

/** An arrow to the trace with this id. With none, it is disabled. */
export function NeighbourLink({ id, label, icon: Icon }: { id: string | undefined; label: string; icon: LucideIcon }) {
  if (!id) return <Button variant="quiet" icon={Icon} label={label} disabled />;
  return (
    <Link className="button quiet icon-only" href={`/t/${id}`} aria-label={label} title={label}>
      <Icon />
    </Link>
  );
}
