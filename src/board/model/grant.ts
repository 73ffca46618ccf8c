import { z } from "zod";

export const missingGrantSchema = z.object({
  hidden: z
    .array(z.string())
    .describe("The programs, files and variables that the machine has and the command lacked."),
  grant: z.string().describe("The YAML for the operator's file that grants them."),
  dotenv: z.array(z.string()).describe("The lines that `.env` needs as well."),
});

export type MissingGrant = z.infer<typeof missingGrantSchema>;

export function describeHidden({ hidden }: MissingGrant): string {
  return `The sandbox hides ${hidden.map((name) => `\`${name}\``).join(", ")}.`;
}

export function describeGrant({ grant, dotenv }: MissingGrant): string {
  const variables = dotenv.length > 0 ? ` and \`${dotenv.join(" ")}\` to .env` : "";
  return `Add \`${grant}\` to laneway.yml${variables}.`;
}

export const refusedHostSchema = z.object({
  host: z.string().describe("Its name, with the port unless that was 443 or 80."),
  grant: z.string().describe("The YAML for the operator's file that grants it."),
});

export type RefusedHost = z.infer<typeof refusedHostSchema>;
