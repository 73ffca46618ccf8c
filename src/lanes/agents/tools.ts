import { z } from "zod";
import type { Observation } from "./agent.ts";

const text = z.string().optional();
const inputSchema = z.object({
  command: text,
  file_path: text,
  filePath: text,
  pattern: text,
  todos: z.array(z.object({ content: text, description: text, status: z.string() })).optional(),
});

/** A tool call. Claude Code, OpenCode and Gemini name their tools' arguments almost alike. */
export function observeTool(name: string, rawInput: unknown): Observation {
  const input = inputSchema.safeParse(rawInput).data ?? {};
  if (input.todos) {
    const checklist = input.todos.map((todo) => ({
      text: todo.content ?? todo.description ?? "",
      done: todo.status === "completed",
    }));
    return { checklist };
  }
  if (input.command) return { activity: `$ ${input.command}` };
  return { activity: `${name.toLowerCase()} ${input.file_path ?? input.filePath ?? input.pattern ?? ""}`.trim() };
}
