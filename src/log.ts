import { type Logger, type LoggerOptions, pino, stdSerializers } from "pino";

/** A webhook's error carries its whole payload, which anybody can send, so no error's properties are logged. */
function briefly(error: Error): object {
  const { type, message, stack } = stdSerializers.err(error);
  return { type, message, stack };
}

export function createLog(options: LoggerOptions): Logger {
  return pino({ ...options, serializers: { err: briefly } });
}
