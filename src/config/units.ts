import parseDuration from "parse-duration";
import { z } from "zod";

/** A length of time as people write it, in milliseconds. */
export const duration = z.string().transform((text, context) => {
  const milliseconds = parseDuration(text);
  if (milliseconds !== null) return milliseconds;
  context.addIssue({ code: "custom", message: `"${text}" is not a duration. Write it like 90s, 30m or 1h 30m.` });
  return z.NEVER;
});
