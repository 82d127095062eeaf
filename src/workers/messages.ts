// What envhop itself writes to a worker, and what it looks for in the answer.

/** The protocol takes any message but a brief for a question, so feedback goes under the brief's own first line. */
export function feedbackMessage(brief: string, feedback: string): string {
  const order =
    'You have had this brief, and this is feedback on your work for it. Act on it on the same branch, within the same ' +
    'scope. Then finish the epic as before: the check, the run file, the handoff, and your READY or BLOCKED line.';
  return `${brief.split('\n', 1)[0]}\n\n${order}\n\n${feedback.trim()}\n`;
}

/** The last line of an answer that calls this epic ready or blocked, whatever Markdown is around it. */
export function closingLine(answer: string, epic: string): string | undefined {
  return answer.split('\n').findLast((line) => /^[\s>*_`-]*EPIC +(\S+) +(READY|BLOCKED)\b/.exec(line)?.[1] === epic);
}
