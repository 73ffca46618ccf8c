/** How many of some tasks were merged after one pass. */
export interface Score {
  accepted: number;
  tasks: number;
}

/**
 * Fisher's exact test, one-sided: the chance that the first group would do at least this well, if the tasks that were
 * accepted had fallen among the two groups at random.
 */
export function measureChance(better: Score, worse: Score): number {
  const accepted = better.accepted + worse.accepted;
  const allWays = logChoose(better.tasks + worse.tasks, accepted);
  let chance = 0;
  for (let count = better.accepted; count <= Math.min(better.tasks, accepted); count++)
    chance += Math.exp(logChoose(better.tasks, count) + logChoose(worse.tasks, accepted - count) - allWays);
  return chance;
}

/** The logarithm of the binomial coefficient, which itself overflows at about a thousand tasks. */
function logChoose(total: number, chosen: number): number {
  return logFactorial(total) - logFactorial(chosen) - logFactorial(total - chosen);
}

/** Each is kept, since a test on thousands of tasks asks for each of them many times. */
const logFactorials = [0];

function logFactorial(count: number): number {
  for (let next = logFactorials.length; next <= count; next++)
    logFactorials.push((logFactorials[next - 1] ?? 0) + Math.log(next));
  return logFactorials[count] ?? 0;
}
