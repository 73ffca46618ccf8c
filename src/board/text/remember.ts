/** A shorter text is parsed in under a millisecond, and is not worth the memory. */
const SHORTEST = 500;
/** In characters. It is about sixty comments of the greatest length. */
const MOST_REMEMBERED = 4_000_000;

export function isLongText(text: string): boolean {
  return text.length >= SHORTEST;
}

/** A card's comments are read at each of its events, so the results for the long texts that were last used are kept. */
export function rememberLongTexts<Result extends object | boolean>(
  read: (text: string) => Result,
): (text: string) => Result {
  const results = new Map<string, Result>();
  let remembered = 0;
  return (text) => {
    if (!isLongText(text)) return read(text);
    const result = results.get(text) ?? read(text);
    if (!results.delete(text)) remembered += text.length;
    results.set(text, result);
    for (const oldest of results.keys()) {
      if (remembered <= MOST_REMEMBERED) break;
      results.delete(oldest);
      remembered -= oldest.length;
    }
    return result;
  };
}
