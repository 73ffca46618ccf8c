import { code, md } from "../../text/markdown.ts";
import type { Catalogue } from "../en/index.ts";

export const stack: Catalogue["stack"] = {
  heading: md`**此拉取请求属于一个堆叠**，其中每个拉取请求只显示自己的更改。请按以下顺序合并：`,
  own: (pullRequest) => md`#${pullRequest}（当前）`,
  order: (names) => md`它的拉取请求属于一个堆叠。请按此顺序合并：${names}`,
  buildsOn: (names) => md`它基于仍在审查中的工作：${names}`,
  updated: (base) => md`Laneway 已将分支与 ${code(base)} 同步，并重新检查。没有运行模型。`,
  republished: md`上一个拉取请求合入的分支不会进入基线分支，因此由这个拉取请求提交同样的更改。没有运行模型。`,
};
