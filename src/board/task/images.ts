import type { Brief } from "../model/run.ts";

const MOST_IMAGES = 10;
const IMAGE = /!\[\]\((\S+?)\)|<img src=["'](\S+?)["']/g;

/** The images in text that a writer wrote or approved. */
export function imageUrls({ body, comments }: Brief): string[] {
  const texts = [body, ...comments.map((remark) => remark.text)];
  const urls = texts.flatMap((text) =>
    [...text.matchAll(IMAGE)].flatMap(([, markdown, html]) => markdown ?? html ?? []),
  );
  return [...new Set(urls)].slice(0, MOST_IMAGES);
}
