import type { Origin } from '../origin.ts';
import { type PullRequest, refOf } from './pull-request.ts';
import type { Upstream } from './upstream.ts';
import { type Reason, reason } from './verdict.ts';

export async function checkBranch(upstream: Upstream, branch: string, sha: string): Promise<Reason[]> {
  const head = await upstream.head(branch);
  return head || upstream.remote ? compare(head, branch, sha) : [reason('head', `There is no branch ${branch}.`)];
}

export async function checkPullRequest(origin: Origin, request: PullRequest, sha: string, integration: string) {
  const { url, state, headRefOid, headRefName, baseRefName } = request;
  const head = await origin.fetch(refOf(request));
  const reasons = headRefOid === sha ? compare(head, headRefName, sha) : [rewritten(request, sha)];
  if (state !== 'OPEN') reasons.push(reason('head', `${url} is ${state.toLowerCase()}.`));
  if (baseRefName !== integration) {
    reasons.push(reason('base', `${url} is against ${baseRefName}, and the integration branch is ${integration}.`));
  }
  return reasons;
}

function compare(head: string | undefined, branch: string, sha: string): Reason[] {
  if (!head) return [reason('head', `origin has no branch ${branch}. The worker has yet to push it.`)];
  return head === sha ? [] : [reason('head', `${branch} is at ${head}, not at ${sha}.`)];
}

const rewritten = ({ url, headRefOid }: PullRequest, sha: string): Reason =>
  reason(
    'head',
    `${url} is at ${headRefOid}, not at ${sha}. If a service rewrote the commits and you accept them, ` +
      `add --rewritten ${headRefOid} and --verify CMD.`,
  );
