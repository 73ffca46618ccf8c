import { getHeapStatistics, setFlagsFromString } from "node:v8";

const SMALL_HEAP = "--semi-space-growth-factor=1 --heap-growing-percent=30";
const DEFAULT_HEAP = "--semi-space-growth-factor=2 --heap-growing-percent=0";

/** More than a busy board needs. It takes a change of tens of thousands of files, or the like. */
const LARGE_HEAP_BYTES = 80e6;
const CHECK_MS = 200;

/**
 * The server keeps little between events, and left alone V8 would grow its heap to several times that. It is left alone
 * only during large work, when a small heap would spend a third of the thread on collecting garbage.
 */
export function keepHeapSmall(): void {
  function adjust(): void {
    setFlagsFromString(getHeapStatistics().used_heap_size > LARGE_HEAP_BYTES ? DEFAULT_HEAP : SMALL_HEAP);
  }
  adjust();
  setInterval(adjust, CHECK_MS).unref();
}
