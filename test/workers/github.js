// A scripted stand-in for GitHub's API, on loopback. The gh that talks to it is real.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** Points the person's gh at it. Returns the function that opens a pull request there. */
export async function startGitHub(person) {
  const pulls = [];
  const server = createServer(async (request, response) => {
    const { query, variables } = await json(request);
    response.setHeader('content-type', 'application/json').end(JSON.stringify(answer(pulls, query, variables)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  // gh speaks plain HTTP to this one name, and so through a proxy.
  const HTTP_PROXY = `http://127.0.0.1:${server.address().port}`;
  Object.assign(person.env, { HTTP_PROXY, GH_HOST: 'github.localhost', GH_REPO: 'team/app', GH_TOKEN: 'scripted' });
  return (fields) => {
    const number = pulls.length + 1;
    const url = `http://github.localhost/team/app/pull/${number}`;
    pulls.push({ id: `PR_${number}`, number, url, state: 'OPEN', baseRefName: 'main', ...fields });
    return pulls.at(-1);
  };
}

function answer(pulls, query, { pr_number: number, q: search }) {
  if (search) {
    // As loose as GitHub's own search, which finds app-12 for app-1.
    const nodes = pulls.filter(({ title }) => title.includes(/[a-z]+-\d+/.exec(search)[0]));
    return { data: { search: { issueCount: nodes.length, nodes, pageInfo: { hasNextPage: false } } } };
  }
  if (!query.includes('pullRequest(')) return { data: {} };
  if (pulls[number - 1]) return { data: { repository: { pullRequest: pulls[number - 1] } } };
  return {
    errors: [{ type: 'NOT_FOUND', message: `Could not resolve to a PullRequest with the number of ${number}.` }],
  };
}
