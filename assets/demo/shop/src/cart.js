/** What a cart's lines cost together, in cents. */
export function total(lines) {
  return lines.reduce((sum, line) => sum + line.price, 0);
}
