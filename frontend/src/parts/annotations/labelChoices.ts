const MOST_CHOICES = 50;

/** What Enter may take, the likeliest first: what was typed if it is known, those that begin so, it as a new one, and the rest. */
export function labelChoices(known: readonly string[], typed: string): string[] {
  const own = typed.trim();
  const placeIn = (label: string) => label.toLowerCase().indexOf(own.toLowerCase());
  const beginning = known.filter((label) => placeIn(label) === 0).slice(0, MOST_CHOICES);
  const same = known.filter((label) => placeIn(label) === 0 && label.length === own.length);
  const within = known.filter((label) => placeIn(label) > 0).slice(0, MOST_CHOICES);
  return [...new Set([...same.filter((label) => label === own), ...same, ...beginning, own, ...within])].filter(
    Boolean,
  );
}
