// Model-translated from ../en/handoff.ts.

import { elapsed } from "../../text/format.ts";
import { code, codes, join, md } from "../../text/markdown.ts";
import type { Catalogue } from "../en/index.ts";

function figure(number: number | null): string {
  return number?.toLocaleString("zh-CN") ?? "未知";
}

export const handoff: Catalogue["handoff"] = {
  notPushed: md`最新的工作未能推送。它已保存在工作区中，评论 \`/lane retry\` 即可从那里继续。`,
  outcomes: {
    changed: "已修改",
    "no-changes": "没有改动",
    "needs-input": "需要答复",
    "too-large": "任务过大",
    failed: "失败",
    "timed-out": "超时",
    stopped: "已停止",
  },
  statuses: { passed: "通过", failed: "未通过", "timed-out": "超时", skipped: "已跳过", none: "无" },
  proofs: {
    proves: "新测试在没有此改动时失败，有此改动时通过",
    "passes-without": "新测试在有此改动时通过，但没有此改动时也能通过",
    unknown: "无法判断",
  },
  proofCauses: {
    "red-base": md`基线上的测试原本就未通过`,
    "red-change": md`应用此改动后测试未通过`,
    "not-run": md`无法在基线上运行测试`,
    "no-test-check": md`\`testCheck\` 指定的检查没有运行`,
  },
  byLane: (lane, attempt) => md`通道 ${code(lane)}，第 ${attempt} 次尝试`,
  forIssue: (issue) => md`针对 #${issue} 的工作。如需修改，请在审查中请求更改，或评论 \`/lane revise\`。`,
  aboutRun: "关于最近一次运行",
  writtenBy: (lane, attempt) => md`通道 ${code(lane)}，第 ${attempt} 次尝试`,

  keptOffBranch: md`通道的工作没有推送到分支上。它已被保存，这里的下一次运行会接着做。`,
  looks: { check: "已检查", review: "已审查" },
  inOwnCommit: (changes) => md`本次运行的提交：${changes}`,
  withoutModel: (seconds) => md`${elapsed(seconds)}，未调用模型`,
  checksFail: (names, draft) =>
    md`**检查未通过：${codes(names, "、")}。**${draft !== null && (draft ? " 在检查通过之前，此拉取请求保持为草稿。" : " 此仓库不支持草稿拉取请求，请注意暂时不要合并。")}`,
  missingGrant: (check, { hidden, grant, dotenv }) =>
    md`**沙箱对检查 ${code(check)} 隐藏了 ${codes(hidden, "、")}。** 请在运维人员的 \`laneway.yml\` 中加入 ${code(grant)}${dotenv.length > 0 && md`，并在 \`.env\` 中加入 ${codes(dotenv, "、")}`}，下次运行即生效。`,
  refusedHosts: (number) => `允许列表拒绝了 ${number} 个主机。`,
  grantHosts: md`如需放行你信任的主机，请把对应的一行加入运维人员的 \`laneway.yml\`，下次运行即生效。`,
  flag: ({ kind, count }, paths) => {
    if (kind === "protected-paths") return md`**修改了受保护的路径：** ${paths}`;
    if (kind === "untouched-conflict") {
      return md`**通道没有处理以下冲突，保留了 git 合并的结果：** ${paths}。有一方删除了该文件，或者它是二进制文件，所以没有冲突标记。请确认保留的版本是否正确。`;
    }
    return kind === "mass-deletion"
      ? md`**删除了 ${figure(count)} 个文件。**`
      : md`**改动很大：** ${figure(count)} 行。`;
  },

  measured: md`**Laneway 实测**`,
  measuredAt: (commit) => md`**Laneway 实测**，基于提交 ${commit}`,
  retitled: (title) => md`拉取请求的标题已改为 ${code(title)}`,
  changes: (files, lines) => md`改动了 ${figure(files)} 个文件，${lines}`,
  sinceLast: (changes) => md`自上次交接以来：${changes}`,
  andMore: (number) => md`另有 ${number} 个`,
  partialWork: (branch) => md`未完成的工作位于分支 ${branch}`,
  checks: (results) => md`检查：${results}`,
  noChecks: md`没有运行任何检查`,
  needsGrant: "沙箱隐藏了它所需的内容",
  notStarted: "未能启动",
  reused: md`沿用此前运行的结果`,
  failsOnBase: "在基线上同样未通过",
  testProof: (verdict, cause) => md`测试验证：${verdict}${cause && md`（${cause}）`}`,
  leftOutCauses: {
    ignored: "被 git 忽略",
    unreadable: "无法读取",
    "refused-name": "git 不接受这个名称",
    "empty-folder": "git 不保存空文件夹",
    submodule: "子模块内部的改动",
    copied: "由运维人员复制进来",
  },
  leftOut: (cause, paths) => md`有改动但不在提交中（${cause}）：${paths}`,
  checksSawLeftOut: md`运行检查时，不在提交中的内容仍在工作区里，因此在全新检出的代码上检查可能失败`,
  testsDeleted: (tests) => md`被删除的测试：${tests}`,
  testsSkipped: (tests) => md`新近被跳过的测试：${tests}`,
  overlaps: (pullRequests) => md`会与 ${join(pullRequests.map((number) => md`#${number}`))} 冲突`,
  failedOver: (from, to) => md`通道 ${codes(from, "、")} 已暂停，因此由 ${code(to)} 接替`,
  unreadImages: (number) => md`议题中有 ${number} 张图片无法读取`,
  workspaceFiles: (files) => md`临时工作区中的文件：${files}`,
  subIssue: (issue, pullRequest) => md`#${issue} 已完成${pullRequest !== null && md`，对应拉取请求 #${pullRequest}`}`,
  spent: ({ inputTokens, outputTokens, dollars, seconds, agentSeconds, partial }) => {
    const known = inputTokens !== null || outputTokens !== null;
    const tokens = known ? `输入 ${figure(inputTokens)}、输出 ${figure(outputTokens)}` : "未知";
    const cost = dollars === null ? "未知" : ` $${dollars.toFixed(2)}`;
    const split =
      agentSeconds !== undefined &&
      `（智能体 ${elapsed(agentSeconds)}，准备与检查 ${elapsed(seconds - agentSeconds)}）`;
    return md`${elapsed(seconds)}${split}，词元${tokens}，费用${cost}${partial && "（此为下限：部分步骤没有报告用量）"}`;
  },
  usage: (spent) => md`用量：${spent}`,
  earlierAttempt: (attempt, lane, outcome, spent) =>
    md`第 ${attempt} 次尝试（通道 ${code(lane)}）：${outcome}，用时 ${spent}`,
  raceHeader: ["通道", "结果", "检查", "测试验证", "行数", "它自己的总结（未经核实）"],
  raceCriteria: (counts) => md`在审查通道看来，已满足的完成标准：${counts}。`,
  raceProofs: { proves: "已证实", "passes-without": "无改动也通过", unknown: "无法判断" },
  picked: "已选用",
  pickAnother: md`评论 \`/lane pick LANE\` 可以换用另一个结果。`,

  steers: md`**运行中的纠正**`,
  steerNotGiven: "运行已先结束，下一次运行会收到",

  agentSays: md`**智能体的总结**（原话，未经核实）`,
  restOfSummary: "总结的其余部分",
  agentDescribes: md`**改动内容及原因**（智能体的原话，未经核实）`,
  laterChanges: md`**后续改动**（智能体的原话）`,
  noDescription: md`智能体没有描述这项改动。`,
  noSummary: md`智能体没有给出总结。`,
  answers: "它对反馈的答复",
  point: (number, author) => md`第 ${number} 条，来自 ${code(author)}`,
  unanswered: "没有单独答复，请看总结",
  notes: "智能体的决定和测试",
  decisions: "决定",
  risks: "智能体指出的风险",
  testsRun: "它声称运行过的测试",

  opinion: (lane, findings) => md`来自 ${code(lane)} 的**第二意见**（模型的看法，不代表批准）：${findings} 个问题。`,
  noOpinion: (lane) => md`**第二意见：** 通道 ${code(lane)} 未能给出意见。`,
  asksForChanges: md`它建议修改。`,
  sentBack: md`它最初发现的问题已退回给作者通道处理过一次。`,
  criteria: md`**模型对各项完成标准的看法**`,
  met: "已满足",
  notMet: "未满足",
  notAssessed: "未评估",
  otherFindings: md`**其他问题**`,

  allFiles: "全部改动的文件",
  checkOutput: (name) => md`检查 ${name} 的输出`,
  proofFailure: "新测试在没有此改动时的失败信息",
  logTail: "日志末尾",
  json: "交接内容的 JSON",
  shortened: md`部分内容因篇幅所限被截断；\`laneway logs\` 中有完整的运行记录。`,
  checksFailed: (failed, total) => `${total} 项检查中有 ${failed} 项未通过`,
  checksPassed: (passed, total) => `${total} 项检查中有 ${passed} 项通过`,
  failedOnBaseToo: (failed) => `没有新的失败；有 ${failed} 项检查在基线上同样未通过`,
};
