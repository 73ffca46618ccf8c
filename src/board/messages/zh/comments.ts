// Model-translated from ../en/comments.ts.

import type { Phase } from "../../model/phase.ts";
import type { ProjectView } from "../../model/snapshot.ts";
import { day, elapsed, moment } from "../../text/format.ts";
import { code, codes, type Markdown, md } from "../../text/markdown.ts";
import type { Catalogue } from "../en/index.ts";

const unreachable: Record<Extract<ProjectView, { reachable: false }>["cause"], Markdown> = {
  personal: md`App 无法访问个人账户的项目，需要运维人员设置 \`PROJECTS_TOKEN\``,
  permission: md`App 可能缺少该组织的 Projects 权限`,
  "not-found": md`找不到该项目，请检查 \`project\` 以及 App 的 Projects 权限`,
  "no-status-field": md`该项目没有 Status 字段`,
};

const phases: Record<Phase, string> = {
  preparing: "正在准备工作区",
  setup: "正在运行初始化命令",
  agent: "智能体正在工作",
  review: "正在获取第二意见",
  checks: "正在运行检查",
  base: "正在基线上运行检查，以作对比",
  proof: "正在不含此改动的代码上运行新测试",
};

function afterRemoval(temporary: boolean): string {
  return temporary
    ? "其中的文件不在 git 中，删除后无法找回，请先复制需要的内容"
    : "如果其中有尚未推送的工作，则不会删除";
}

export const comments: Catalogue["comments"] = {
  languageName: "Simplified Chinese (简体中文)",
  next: (next) => md`**下一步：** ${next}`,
  whereWorkIs: "工作成果的位置",
  branch: (branch) => md`分支 ${branch}`,
  runningFor: (seconds, now) => md`截至 ${moment(now)}，已运行 ${elapsed(seconds)}。`,
  phase: (phase, lane) => md`${lane && md`${code(lane)} 的`}当前阶段：${phases[phase]}。`,
  lastActivity: (secondsAgo, activity) =>
    md`最近一次活动在此前 ${elapsed(secondsAgo)}${activity && md`：${code(activity)}`}`,
  checklist: md`智能体的任务清单：`,
  editedSinceApproval: md`议题在批准后被编辑过。在维护者评论 \`/lane run\` 之前，通道收到的仍是批准时的内容。`,
  editedByWriter: md`维护者在上一次下令运行之后编辑了议题。下一次有人下令运行时（例如用 \`/lane revise\`），通道会收到新的内容。`,
  feedbackWaits: (count) => md`有 ${count} 条评论在等待 \`/lane revise\`。`,
  steered: (steers) => md`已收到纠正：${steers}。`,
  anotherRunQueued: md`新的反馈已排队，将在下一次运行中处理。`,
  waitsForTurn: (limit) => md`正在排队等候。Laneway 总共最多同时运行 ${limit} 个任务。`,
  waitsForLane: (lane, limit) => md`通道 ${code(lane)} 最多同时运行 ${limit} 个任务，它正忙时，本卡片也需要等待。`,
  waitsForReviews: (limit) => md`待审查的卡片达到上限 ${limit} 时，新的工作也需要等待。`,
  startsInTurn: md`无需操作，它会自动开始。评论 \`/lane status\` 可以查看它此刻在等什么。`,
  startsAfterReviews: md`评论 \`/lane status\` 可以查看它此刻在等什么。如果是审查上限，请合并或关闭一张等待审查的卡片。`,
  projectUnreachable: (cause) => md`项目看板未能更新：${unreachable[cause]}。标签照常工作。`,
  projectLacksColumn: (column) => md`项目中没有 ${code(column)} 这一列。运行 \`laneway board init\` 可以添加。`,

  keptAt: (folder, worker, command) =>
    worker
      ? md`工作成果保存在工作节点 ${code(worker)} 的 ${code(folder)} 中。`
      : md`工作成果保存在 Laneway 数据文件夹下的 ${code(folder)} 中（${code(command)}）。`,
  keptInOperatorsFolder: (lane) =>
    md`工作成果在运维人员为通道 ${code(lane)} 指定的文件夹中。Laneway 绝不会删除该文件夹，也不会提交其中的内容。`,
  removedAfter: (days, temporary) =>
    md`该文件夹将在卡片关闭 ${days} 天后被删除；${afterRemoval(temporary)}。评论 \`/lane keep\` 可以保留它。`,
  removedOn: (time, temporary) =>
    md`该文件夹将于 ${day(time)} 被删除；${afterRemoval(temporary)}。评论 \`/lane keep\` 可以保留它。`,
  pinned: md`该文件夹已设为保留：在有人评论 \`/lane archive\` 之前不会删除。`,
  leftToWorker: md`这份副本闲置一段时间、且 Laneway 已取得其中的文件后，工作节点会将其删除。`,
  overdue: (time, why) => md`该文件夹原定于 ${day(time)} 删除，目前仍然保留：${why}`,
  stillNeeded: (cards) => md`${codes(cards, "、")} 可能还需要它。依赖本卡片的所有卡片都关闭后，它就会被删除。`,
  holdsUnpushed: md`其中有不在 GitHub 上的工作。Laneway 绝不会删除这些内容：运维人员可以先复制需要的部分，再删除该文件夹。`,
  undeletable: md`Laneway 无法安全地删除它。运维人员可以运行 \`laneway gc\` 查看原因。`,
  checkpointsGo: (time) =>
    md`Laneway 在运行期间为这张卡片保存的文件副本也会被删除，最早在 ${day(time)}。如果最后一份副本中的文件不在 GitHub 上，则会保留它。`,
  logsGo: (time) => md`各次运行的日志最早在 ${day(time)} 删除。交接说明会保留。`,
  branchesGo: (names: string[], time: number | null): Markdown =>
    md`随后 Laneway 会删除它创建的分支${time !== null && md`（最早在 ${day(time)}）`}：${codes(names, "、")}。如果仍有未关闭的拉取请求在使用某个分支，或删除会丢失他人的提交，该分支会保留。`,
  ignoredFilesGo: (paths) => md`以下文件被 git 忽略，不在任何提交中，将随文件夹一起被删除：${codes(paths, "、")}。`,

  plannedSubIssues: md`**拆分计划**（智能体的原话）：`,
  after: (positions) => md`在第 ${positions.join("、")} 项之后`,
  files: "文件",
  doneWhen: "完成标准",
  partOf: (parent) => md`属于 #${parent} 的一部分，由智能体规划。`,
  partialWork: (branch) => md`父议题未完成的工作在 ${branch} 上，可以按需复用。`,
  openedBySchedule: (name, file, time) => md`由 ${code(file)} 中的定时任务 ${code(name)} 创建，对应时间为 ${time}。`,
};
