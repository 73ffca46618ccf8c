import { isIP } from "node:net";
import { z } from "zod";
import { quoted } from "./problems.ts";

const ENTRY = /^(\*\.)?([^\s:/@*[\]?#\\%,]+|\[[\da-f:.]+\])(?::(\d{1,5}))?$/i;
const NAME = /^[\w-]+(?:\.[\w-]+)*$/;
/** Only root may listen below this, and nothing in the sandbox is root. */
const FIRST_UNPRIVILEGED_PORT = 1024;
const FORMS = 'Write it like docs.example.com, "*.example.com" or "127.0.0.1:5432".';

/** The name as a request would spell it: in lower case and ASCII, with no final dot. */
function spellName(written: string): string | null {
  const name = URL.parse(`http://${written}`)?.hostname.replace(/\.$/, "") ?? "";
  if (name === "localhost") return "127.0.0.1";
  // To a URL, a bare number such as a port is an address too.
  if (isIP(name) && name !== written) return null;
  return NAME.test(name) || name.startsWith("[") ? name : null;
}

function readHost(written: string): { host: string } | { fault: string } {
  if (written === "*") return { fault: 'would allow every host. If you want that, write "egress: open".' };
  const address = written.includes("://") && URL.parse(written)?.host;
  if (address) return { fault: `is a URL, but only a whole host can be granted. Write ${quoted(address)}.` };

  const [, wildcard = "", writtenName = "", digits] = ENTRY.exec(written) ?? [];
  const name = spellName(writtenName);
  const port = digits === undefined ? null : Number(digits);
  if (name === null || (wildcard && (isIP(name) || name.startsWith("[")))) return { fault: `is not a host. ${FORMS}` };
  if (port === 0 || (port ?? 0) > 65_535) return { fault: "has an invalid port. Write one from 1 to 65535." };
  if (name === "[::1]") return { fault: 'cannot be reached from inside the sandbox. Write it like "127.0.0.1:5432".' };
  if (isIP(name) && name.startsWith("127.") && (port ?? 0) < FIRST_UNPRIVILEGED_PORT) {
    return { fault: `is on loopback, so it needs a port from ${FIRST_UNPRIVILEGED_PORT} up, like "127.0.0.1:5432".` };
  }
  return { host: `${wildcard}${name}${port === null ? "" : `:${port}`}` };
}

/** Each is `NAME`, `*.NAME` or an IP address, with a port if that is neither 443 nor 80. */
export const hostList = z
  .array(
    z
      .string()
      .trim()
      .max(260, `This is not a host. ${FORMS}`)
      .transform((written, context) => {
        const read = readHost(written);
        if ("host" in read) return read.host;
        context.addIssue({ code: "custom", message: `${quoted(written)} ${read.fault}` });
        return written;
      }),
  )
  .default([]);
