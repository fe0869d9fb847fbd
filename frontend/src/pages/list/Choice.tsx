interface Props {
  label: string;
  value: string;
  /** Each is a value and its title. The present value is offered even if they lack it. */
  options: readonly (readonly [string, string])[];
  onChange(value: string): void;
}

/** A word of a sentence that the reader picks, as in "by [task]". */
export function Choice({ label, value, options, onChange }: Props) {
  const all = options.some(([each]) => each === value) ? options : [[value, value], ...options];
  return (
    <span className="list-choice">
      <span className="muted">{label}</span>
      <select className="input" aria-label={label} value={value} onChange={(event) => onChange(event.target.value)}>
        {all.map(([each, title]) => (
          <option key={each} value={each}>
            {title}
          </option>
        ))}
      </select>
    </span>
  );
}
