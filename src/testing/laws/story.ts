// Shortens a transcript for a reader. What people did stays, and the reconciler's earlier work is summed up.

const isWork = (line: string): boolean => line.startsWith("  ") || line.startsWith("reconcile ");
const isWrite = (line: string): boolean => /^ {2}[A-Z]+ .* -> 2\d\d/.test(line) && !line.includes("(dry run)");
/** A pass with a fault, or a request that a fault has met. */
const isTrouble = (line: string): boolean => /^reconcile .*, |^ {2}crashes$| -> \d+ \(/.test(line);

/** The writes since anybody else last acted are shown one by one, because the harm is among them or follows from them. */
export function storyOf(transcript: readonly string[]): string[] {
  const lastAct = transcript.findLastIndex((line, index) => !isWork(line) && transcript.slice(index).some(isWrite));
  const story: string[] = [];
  let work: string[] = [];
  for (const line of transcript.slice(0, lastAct + 1)) {
    if (isWork(line) && !isTrouble(line)) work.push(line);
    else {
      story.push(...summaryOf(work), line);
      work = [];
    }
  }
  return [...story, ...transcript.slice(lastAct + 1).filter((line) => !line.includes("(dry run)"))];
}

function summaryOf(work: readonly string[]): string[] {
  if (work.length === 0) return [];
  const count = work.filter(isWrite).length;
  const ending = /^ {2}(converged|waiting|blocked|retry|invalid|throws|returns)/.exec(work.at(-1) ?? "")?.[1];
  return [
    `  (the reconciler makes ${count} ${count === 1 ? "write" : "writes"}${ending ? `, and ends: ${ending}` : ""})`,
  ];
}
