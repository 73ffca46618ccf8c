// Model-translated from ../en/reasons.ts.

import type { LaneTrouble } from "../../model/job.ts";
import type { Cap } from "../../model/usage.ts";
import { moment } from "../../text/format.ts";
import { code, codeBlock, codes, join, link, type Markdown, md, phrase, quote } from "../../text/markdown.ts";
import type { Catalogue } from "../en/index.ts";
import type { Explanation } from "../en/reasons.ts";
import { OBSTACLES, offerCommands } from "./external.ts";

const RUN = md`评论 \`/lane run\` 即可开始工作。`;
const RETRY = md`评论 \`/lane retry\` 即可继续；写在命令后面的内容会转给通道。`;
const PUBLISH = md`然后评论 \`/lane retry\`：这只会发布已保存的工作，不会运行模型。`;
const CHOOSE_LANE = md`请从中选一个，评论 \`/lane run LANE\`。`;
const WAIT = md`无需操作，它会自动开始。`;
const NOTHING = md`无需操作。`;

const CAPS: Record<Cap, string> = { runs: "运行次数", time: "运行时间", tokens: "词元", dollars: "费用" };

const PAUSES: Record<LaneTrouble, Markdown> = {
  "rate-limited": md`服务商正在对它限流`,
  "signed-out": md`它没有登录`,
  "out-of-credit": md`它的账户余额不足`,
  misconfigured: md`它的程序缺失或配置有误`,
};

const REFUSALS = {
  workflows: md`修改 \`.github/workflows\` 需要 App 具有 \`workflows\` 权限，请在 App 的设置中授予。`,
  rules: md`有分支规则阻止了推送：请允许 App 绕过该规则，或调整 \`branch\`、\`signOff\` 或 \`signing\` 以满足它。`,
  permission: md`请授予 App 对仓库内容的写入权限。`,
  "too-large": md`有文件超出了 GitHub 的大小限制：请评论 \`/lane run\` 并说明要移除什么，或提高限制。`,
  other: md`请排除 GitHub 指出的原因。`,
};

const GONE = {
  deleted: md`议题已被删除。`,
  transferred: md`议题已被转移。`,
  uninstalled: md`App 已无法访问此仓库，或运维人员已将它移出 \`serve\`。`,
};

function activity(step: string): string {
  if (step === "fetch" || step === "begin") return "获取仓库";
  if (step === "push") return "推送分支";
  return step === "pull-request" ? "创建拉取请求" : "准备提交";
}

function said(why: Markdown, next: Markdown): Explanation {
  return { why, next };
}

function mergeAfter(parent: number): Markdown {
  return md`请先合并 #${parent}，等 Laneway 更改其基线分支后再合并它。`;
}

export const reasons: Catalogue["reasons"] = {
  offBoard: () => said(md`此议题不在看板上。`, RUN),
  backlog: () => said(md`它已在看板上，但尚未获准运行。`, RUN),
  reopened: () => said(md`议题已重新打开，需要重新批准。`, RUN),
  notPlanned: () => said(md`议题已关闭，原因是不计划处理。`, md`重新打开即可继续。`),
  nothingToChange: (p) =>
    said(
      md`定时运行没有发现需要改动的地方，因此无需审查。`,
      p.closes
        ? md`无需操作：Laneway 会关闭此议题，定时任务将在下一次时间到来时创建新议题。`
        : md`看过之后请关闭此议题：在此之前，定时任务不会创建新议题。也可以评论 \`/lane revise\` 并写明你的需求。`,
    ),
  closedByWorkflow: () =>
    said(md`项目的工作流关闭了议题，但卡片只能由人来完成。`, md`评论 \`/lane done\` 以验收，或重新打开以继续。`),
  closedByNonWriter: (p) =>
    said(
      md`${code(p.by)} 关闭了议题，但卡片只能由维护者来完成。依赖它的卡片仍在等待。`,
      md`评论 \`/lane done\` 以验收，或重新打开以继续。`,
    ),
  gone: (p) => said(GONE[p.how], md`已有的工作都会保留。如需继续，请在已安装 App 的仓库中对该议题评论 \`/lane run\`。`),

  waiting: (p) => said(md`它在等待 ${join(p.issues)} 完成。拉取请求要由人合并之后才算完成。`, WAIT),
  waitingForSubIssues: (p) =>
    said(
      md`${p.total} 个子议题中已完成 ${p.done} 个。尚未完成：${join(p.open)}。`,
      md`请审查各子议题的拉取请求。最后一个完成后，此卡片会进入审查。`,
    ),
  waitingToStack: (p) =>
    said(
      {
        review: md`它在等待 ${p.issue} 完成，或等它有一个检查已通过、正在审查的拉取请求，以便在其上继续。`,
        depth: md`${p.issue} 所在的堆叠已达到 ${p.limit} 个拉取请求的上限，它在等待其中一个合并。`,
        behind: md`它在等待 ${p.issue} 合并，因为那个议题的分支缺少另一个前置议题已合并的工作。`,
        begun: md`它在等待 ${p.issue} 合并，因为它自己的工作是从另一个分支开始的。`,
      }[p.cause],
      WAIT,
    ),
  mergedIntoStack: (p) =>
    said(
      md`拉取请求 #${p.pullRequest} 已合入 ${code(p.branch)}，但该分支尚未进入基线分支。`,
      md`合并该分支的拉取请求后，此卡片即告完成。`,
    ),
  creatingSubIssues: () => said(md`Laneway 正在创建子议题。`, NOTHING),
  cycle: (p) => said(md`这些议题在互相等待：${join(p.issues, " → ")}。`, md`请移除其中一个依赖关系。`),
  blockerDropped: (p) =>
    p.missing
      ? said(md`它依赖 ${p.issue}，但 Laneway 找不到该议题。`, md`更正或移除依赖关系后，此卡片就会继续。`)
      : said(
          md`它依赖 ${p.issue}，但后者已因不计划处理而关闭，或未合并就被关闭。`,
          md`重新打开后者或移除依赖关系后，此卡片就会继续。`,
        ),
  tooManyBlockers: (p) =>
    said(
      md`议题正文列出的依赖超过了 ${p.limit} 个。`,
      md`请减少依赖，或把它们归为同一个议题的子议题，再依赖那个议题。`,
    ),

  queued: () => said(md`已批准，正在排队。`, WAIT),
  laneBusy: (p) => said(md`正在排队：通道 ${code(p.lane)} 正忙，它最多同时运行 ${p.limit} 个任务。`, WAIT),
  allBusy: (p) => said(md`正在排队：Laneway 正忙，它最多同时运行 ${p.limit} 个任务。`, WAIT),
  lanePaused: (p) =>
    p.cause === "operator"
      ? said(
          md`运维人员暂停了通道 ${code(p.lane)}。${p.trouble && md`此外，${PAUSES[p.trouble.cause]}。`}${phrase(p.detail)}`,
          md`请运维人员运行 ${code(`laneway resume ${p.lane}`)}。`,
        )
      : said(
          md`通道 ${code(p.lane)} 已暂停，因为${PAUSES[p.cause]}。这不占用尝试次数。${phrase(p.detail)}`,
          p.until === null
            ? md`请运维人员排除原因后运行 ${code(`laneway resume ${p.lane}`)}。`
            : md`无需操作，暂停将于 ${moment(p.until)} 自动解除。`,
        ),
  paused: () => said(md`运维人员暂停了所有通道。`, md`请运维人员运行 \`laneway resume\`。`),
  noWorker: (p) =>
    said(
      md`没有在线的工作节点承接通道 ${code(p.lane)}。`,
      md`请运维人员用 \`laneway worker\` 启动一个，或为磁盘已满的工作节点释放空间。`,
    ),
  lowDisk: () =>
    said(
      md`Laneway 的磁盘快满了，因此不会开始新的运行。`,
      md`请运维人员释放空间；\`laneway gc\` 会显示每个工作区占用的空间。`,
    ),
  reviewLimit: (p) => said(md`正在排队：待审查的卡片已达到 ${p.limit} 张的上限。`, md`请合并或关闭一张待审查的卡片。`),
  dayBudget: (p) =>
    said(
      md`今天的${CAPS[p.cap]}预算已用完。`,
      md`无需操作，它会在 UTC 午夜之后，或运维人员提高 \`budgets.day\` 之后开始。`,
    ),

  running: (p) =>
    said(md`${codes(p.lanes, "、")} 正在处理（第 ${p.attempt} 次尝试）。`, md`请等待，或评论 \`/lane stop\`。`),
  planning: (p) =>
    said(md`${codes(p.lanes, "、")} 正在制定计划，不会做任何改动。`, md`请等待，或评论 \`/lane stop\`。`),
  publishing: () => said(md`工作已保存，Laneway 正在发布。`, NOTHING),
  checking: () => said(md`Laneway 正在按分支的现状运行检查。`, md`请等待，或评论 \`/lane stop\`。`),
  updating: () => said(md`Laneway 正在将分支与其基线分支同步。不会运行模型。`, NOTHING),
  stopping: () => said(md`运行正在停止，其工作正在保存。`, NOTHING),
  diskFull: (p) =>
    said(
      p.worker === null
        ? md`Laneway 的磁盘已满，因此这次运行的工作暂时无法保存。没有丢失任何内容。`
        : md`工作节点 ${code(p.worker)} 的磁盘已满，因此这次运行的工作暂时无法保存。没有丢失任何内容。`,
      md`请运维人员在该磁盘上释放空间，之后运行会自动继续。`,
    ),
  retrying: (p) =>
    said(
      md`${activity(p.step)}失败：${p.detail}`,
      md`没有任何内容丢失，Laneway 会继续重试；如果最终放弃，会在这里说明。评论 \`/lane stop\` 可立即结束。`,
    ),

  review: (p) => {
    if (p.failing?.length) {
      return said(
        md`拉取请求 #${p.pullRequest} 正在等待审查，但 Laneway 上次运行时以下检查未通过：${codes(p.failing, "、")}。`,
        md`评论 \`/lane revise\` 让通道再试一次，或自行修复分支，然后评论 \`/lane check\`。`,
      );
    }
    return p.opinionAsks
      ? said(
          md`拉取请求 #${p.pullRequest} 正在等待审查，第二意见建议修改。`,
          md`请在拉取请求中查看它指出的问题。评论 \`/lane revise\` 交给通道处理；如果你不同意，可以直接批准。`,
        )
      : said(
          md`拉取请求 #${p.pullRequest} 正在等待审查。`,
          md`请审查拉取请求。如需修改，请在审查中请求更改，或评论 \`/lane revise\`。${p.after ? mergeAfter(p.after) : md`合并后卡片即告完成。`}`,
        );
  },
  approved: (p) =>
    said(
      md`拉取请求 #${p.pullRequest} 已获批准。`,
      p.after
        ? mergeAfter(p.after)
        : p.ciPending
          ? md`CI 仍在运行。通过后合并，卡片即告完成。`
          : md`请合并，卡片即告完成。`,
    ),
  answered: () =>
    said(
      md`运行已结束并给出了答复，没有创建拉取请求。`,
      md`评论 \`/lane done\` 表示接受，或评论 \`/lane revise\` 并写明你的需求。`,
    ),
  subIssuesDone: () =>
    said(md`所有子议题都已完成。`, md`请检查整体结果，然后评论 \`/lane done\` 或 \`/lane revise\`。`),
  ciRed: (p) =>
    said(
      md`拉取请求 #${p.pullRequest} 正在等待审查，但 CI 未通过：${codes(p.checks, "、")}。不会再自动修复。`,
      p.retitled
        ? md`标题已更新，针对标题的检查可能会在下次运行时通过。否则请在分支上修复，或评论 \`/lane revise\`。`
        : md`请在分支上修复，或评论 \`/lane revise\`。`,
    ),
  conflicting: (p) =>
    said(
      md`拉取请求 #${p.pullRequest} 与基线分支冲突，不会再自动解决。`,
      md`请在分支上解决冲突，或评论 \`/lane retry\` 交给通道处理。`,
    ),

  badConfig: (p) =>
    said(
      md`仓库的 Laneway 配置无效。\n\n${codeBlock(p.problem)}`,
      md`在默认分支上修正 \`.github/laneway.yml\` 后，此卡片就会继续。`,
    ),
  unknownLane: (p) => said(md`没有名为 ${code(p.lane)} 的通道。现有通道：${codes(p.known, "、")}。`, CHOOSE_LANE),
  unknownReviewLane: (p) =>
    said(
      md`\`reviewLane\` 设为 ${code(p.lane)}，但没有这个通道。现有通道：${codes(p.known, "、")}。`,
      md`在默认分支上修正 \`.github/laneway.yml\` 后，此卡片就会继续。`,
    ),
  noLane: (p) =>
    said(md`尚未指派通道，仓库也没有设置 \`defaultLane\`。现有通道：${codes(p.known, "、")}。`, CHOOSE_LANE),
  textErased: () => said(md`批准时的内容已从议题的编辑历史中删除。`, md`请阅读议题的当前内容。${RUN}`),
  otherPullRequest: (p) =>
    said(
      md`${code(p.by)} 已为此议题创建了拉取请求 #${p.number} 且尚未关闭，因此没有开始运行。`,
      md`如果仍要运行，请评论 \`/lane run\`。`,
    ),
  cardBudget: (p) => said(md`此卡片的${CAPS[p.cap]}预算已用完。`, md`评论 \`/lane retry\` 可以再追加同样多的预算。`),
  storeLost: () => said(md`此卡片运行期间，Laneway 的记录丢失或从备份恢复过，因此没有重复这次运行。`, RETRY),

  stopped: (p) => said(md`${code(p.by)} 停止了它。`, RETRY),
  blocked: (p) =>
    said(
      md`${code(p.by)} 阻塞了它。${phrase(p.note)}`,
      p.inReview ? md`评论 \`/lane retry\` 让它回到审查，或评论 \`/lane revise\` 并写明要修改什么。` : RETRY,
    ),
  taken: (p) =>
    said(
      md`${code(p.by)} 已接手，自动化已关闭。${p.checkout && md`\n\n${codeBlock(p.checkout, "sh")}`}`,
      md`完成后请评论 \`/lane done\`；如果 Laneway 创建了拉取请求，也可以直接合并。评论 \`/lane run\` 则交还给通道。`,
    ),
  question: (p) => said(md`智能体有一个问题：\n\n${quote(p.question)}`, md`在评论中回复后，工作就会继续。`),
  failed: (p) =>
    said(
      md`第 ${p.attempts} 次尝试失败：${phrase(p.detail)}`,
      p.hasPullRequest
        ? RETRY
        : md`如果任务较大，请评论 \`/lane split\` 将其拆分；否则请评论 \`/lane retry\` 并附上提示。`,
    ),
  tooLarge: (p) =>
    said(
      md`智能体认为任务太大，一次运行无法完成。`,
      p.hasPullRequest
        ? md`请评论 \`/lane revise\` 并提出更小的要求，或关闭拉取请求后评论 \`/lane split\`。`
        : md`评论 \`/lane split\` 获取拆分计划，或手动拆分。`,
    ),
  splitPlanned: (p) =>
    said(
      md`已有计划将其拆分为 ${p.count} 个子议题。`,
      md`评论 \`/lane run\` 创建这些子议题，\`/lane split\` 重新规划，或 \`/lane retry\` 不拆分继续。`,
    ),
  planned: () =>
    said(
      md`计划已发布在议题上，正在等待批准。`,
      md`评论 \`/lane run\` 或把卡片移到就绪即可执行计划。如需修改，请评论 \`/lane plan\` 并给出提示，或直接编辑计划所在的评论。`,
    ),
  laneFailed: (p) => said(md`运行未能完成。${phrase(p.detail)}`, RETRY),
  saidNothing: () => said(md`通道结束时没有写下任何内容。`, RETRY),
  subIssueRefused: () => said(md`GitHub 拒绝创建子议题。`, md`请确认 App 有写入议题的权限，然后评论 \`/lane run\`。`),
  badSplit: (p) => {
    const problems = {
      count: md`子任务须有 2 到 ${p.limit} 个`,
      depth: md`此议题已经拆分了 ${p.limit} 层`,
      order: md`子任务互相等待，或在等待一个不存在的子任务`,
      title: md`有子任务缺少标题`,
    };
    return said(md`没有可用的拆分计划：${problems[p.problem]}。`, md`可以手动拆分。${RETRY}`);
  },
  setupFailed: (p) => said(md`工作区准备失败：${phrase(p.detail)}`, md`请排除原因，然后评论 \`/lane retry\`。`),
  noBase: (p) =>
    said(md`基线分支 ${code(p.base)} 不存在。`, md`请创建该分支或修正 \`base\`，然后评论 \`/lane retry\`。`),
  keptInterrupting: (p) => said(md`运行被中断了 ${p.times} 次。${phrase(p.detail)}`, RETRY),
  stepFailed: (p) =>
    said(
      md`${activity(p.step)}一再失败：${p.detail}`,
      p.awaitsPublishing ? md`请排除原因。${PUBLISH}` : md`请排除原因，然后评论 \`/lane retry\`。`,
    ),
  pushRefused: (p) => said(md`GitHub 拒绝了推送。\n\n${codeBlock(p.detail)}`, md`${REFUSALS[p.cause]}${PUBLISH}`),
  branchKeepsMoving: () => said(md`Laneway 尝试推送时，一直有人在向该分支推送。`, md`请等对方完成。${PUBLISH}`),
  pullRequestRefused: (p) => said(md`GitHub 拒绝了拉取请求：${p.detail}`, md`${REFUSALS.other}${PUBLISH}`),
  unsigned: (p) =>
    said(md`无法为提交签名：${p.detail}`, md`请运维人员修正 \`laneway.yml\` 中的 \`signing\`。${PUBLISH}`),
  secret: (p) =>
    said(
      md`没有推送任何内容，因为 ${codes(p.files, "、")} 中含有机密值。`,
      md`评论 \`/lane retry\`，通道会被要求将其移除。`,
    ),
  unresolved: (p) => said(md`没有推送任何内容：${codes(p.files, "、")} 中仍有冲突标记。`, RETRY),
  conflict: (p) =>
    said(
      md`通道的工作与他人推送的提交在 ${codes(p.files, "、")} 中冲突。他人的提交原样未动，通道的工作保存在${p.kept ? md` ${link(code(p.kept.branch), p.kept.url)} 上` : "它的工作区中"}。`,
      md`请自行合并两者，或评论 \`/lane retry\` 交给通道处理。`,
    ),
  branchExists: (p) =>
    said(
      md`已经存在名为 ${code(p.branch)} 的分支，而它不是这张卡片创建的。尚未运行任何内容。`,
      md`请删除或重命名该分支，然后评论 \`/lane retry\`。如果保留它，重试会在它之上继续，它的提交也会进入拉取请求。`,
    ),
  baseRewritten: (p) =>
    said(
      md`分支 ${code(p.branch)} 所基于的一些提交（共 ${p.count} 个）已不在 ${code(p.base)} 上，合并该分支会把它们带进来。Laneway 从不强制推送，因此没有推送任何内容。`,
      md`请变基该分支以去掉这些提交，然后评论 \`/lane retry\`。如果保持原样，重试会保留它们。`,
    ),
  rebaseConflict: (p) =>
    said(
      md`${code(p.base)} 在运行期间被改写，通道的工作与它在 ${codes(p.files, "、")} 中冲突。没有推送任何内容，工作已保留。`,
      md`评论 \`/lane retry\` 可以交给通道解决。`,
    ),
  mergeHasWorkflows: (p) =>
    said(
      md`拉取请求与 ${code(p.base)} 冲突，而合入它会改动 ${codes(p.files, "、")}，App 无权推送这些文件。没有运行任何模型。`,
      md`请自行合入，或授予 App \`workflows\` 权限，然后评论 \`/lane retry\`。`,
    ),
  mergeOutdated: (p) =>
    said(
      md`基础分支在运行期间发生了变化，${code(p.base)} 上没有正在合入的那些提交。这次合并没有推送。`,
      md`评论 \`/lane retry\` 可以从分支的现状继续。`,
    ),
  pullRequestClosed: (p) =>
    said(md`拉取请求 #${p.pullRequest} 未合并就被关闭了。`, md`评论 \`/lane retry\` 可以在新分支上从头开始。`),
  parentClosed: (p) =>
    said(
      md`它堆叠在 ${p.issue} 之上，而后者的拉取请求或议题未合并就被关闭了。`,
      {
        open: md`请重新打开它，或让 ${p.issue} 提交新的拉取请求，此卡片会自动跟上。若不再依赖它，请更改此卡片拉取请求的基线分支；如果还没有拉取请求，请移除依赖关系。`,
        merged: md`此卡片的更改已合入那个分支。请重新打开它，或让 ${p.issue} 提交新的拉取请求，此卡片会自动跟上。`,
        closed: md`那个分支被删除时，GitHub 关闭了此卡片的拉取请求。请恢复该分支并重新打开两者，或评论 \`/lane retry\` 从头开始。`,
      }[p.was ?? "open"],
    ),
  stackConflict: (p) =>
    said(
      md`它的更改与 ${code(p.base)} 在 ${codes(p.files, "、")} 中冲突。工作已保留。`,
      md`评论 \`/lane retry\` 可让通道解决冲突。`,
    ),
  cutShort: () => said(md`议题或其拉取请求在运行期间被关闭，因此没有再推送任何内容。`, md`已有的工作都会保留。`),
  internalError: (p) =>
    said(
      md`Laneway 在处理此卡片时遇到了内部错误，已有的工作都会保留：${code(p.detail)}`,
      md`请评论 \`/lane retry\`。如果再次发生，运维人员可以在 Laneway 的日志中找到详情并提交报告。`,
    ),

  externalIdle: (p) => said(md`此拉取请求不是 Laneway 创建的，它在这里只按要求行事。`, offerCommands(p.isFork)),
  externalDone: (p) =>
    said(
      md`运行已结束，其结果针对提交 ${p.commit} 。${p.isOutdated && "此后拉取请求又有新的推送，这里的结果不涉及那些新提交。"}`,
      md`除非维护者提出要求，这里不会再有任何动作。${offerCommands(p.isFork)}`,
    ),
  externalClosed: () => said(md`此拉取请求未经合并就被关闭了。`, md`重新打开它即可继续。`),
  branchOffLimits: (p) =>
    said(
      md`${OBSTACLES[p.obstacle]}工作保留在它的工作区中。`,
      md`如果情况已经改变，请评论 \`/lane retry\`：它只发布已保存的工作，不会运行模型。`,
    ),
  noSandbox: (p) =>
    said(
      md`复刻仓库的代码绝不会在没有沙箱的情况下运行，而${p.worker === null ? " Laneway 所在的机器" : md`工作节点 ${code(p.worker)} `}设置了 \`sandbox: none\`。`,
      md`请运维人员在那里启用沙箱，然后评论 \`/lane retry\`。`,
    ),

  merged: (p) => said(md`拉取请求 #${p.pullRequest} 已合并。`, NOTHING),
  accepted: (p) => said(md`${code(p.by)} 已验收。`, NOTHING),
  completed: () => said(md`议题已关闭，原因是已完成。`, NOTHING),
};
