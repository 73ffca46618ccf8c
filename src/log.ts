import { fstatSync, writeSync } from "node:fs";
import { isatty } from "node:tty";
import { type DestinationStream, type Logger, type LoggerOptions, pino, stdSerializers } from "pino";

const STDOUT = 1;

/** A webhook's error carries its whole payload, which anybody can send, so no error's properties are logged. */
function briefly(error: Error): object {
  const { type, message, stack } = stdSerializers.err(error);
  return { type, message, stack };
}

export function createLog(options: LoggerOptions): Logger {
  const output = fstatSync(STDOUT);
  const isFile = !(output.isFIFO() || output.isSocket() || isatty(STDOUT));
  const file = isFile
    ? new LogFile((lines) => log.warn({ lines }, "The log's disk was full, so lines are missing"))
    : undefined;
  const log: Logger = pino({ ...options, serializers: { err: briefly } }, file);
  return log;
}

/** Drops the lines that do not fit on the disk. Pino's own writer would wait for room, and hold up the whole process. */
class LogFile implements DestinationStream {
  #dropped = 0;
  #endsMidLine = false;

  constructor(private readonly reportDropped: (lines: number) => void) {}

  write(line: string): void {
    if (!this.#append(line)) this.#dropped += 1;
    else if (this.#dropped > 0) {
      const dropped = this.#dropped;
      this.#dropped = 0;
      this.reportDropped(dropped);
    }
  }

  #append(line: string): boolean {
    const bytes = Buffer.from(this.#endsMidLine ? `\n${line}` : line);
    try {
      this.#endsMidLine = writeSync(STDOUT, bytes) < bytes.length;
      return !this.#endsMidLine;
    } catch {
      return false;
    }
  }
}
