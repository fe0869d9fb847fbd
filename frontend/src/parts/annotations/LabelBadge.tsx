import "./Annotations.css";
import { Tag } from "lucide-react";

export const LabelBadge = ({ label }: { label: string }) => (
  <span className="badge label-badge" title={label}>
    <Tag />
    <span className="truncate">{label}</span>
  </span>
);
