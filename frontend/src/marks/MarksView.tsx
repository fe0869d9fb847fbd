export function MarksView() {
  return null;
}
