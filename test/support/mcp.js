import { bodyOf, connectMcp, sessionOf } from '../../lab/mcp.js';
import { CURRENT_TEST } from './context.js';
import { ALLOW_ALL, newPerson } from './world.js';

export { bodyOf, sessionOf };

export async function newMcp(given = {}, context = given.person?.context ?? CURRENT_TEST) {
  const { flags = ALLOW_ALL, person = newPerson(context), ...options } = given;
  const { expect, onTestFinished } = context;
  const mcp = await connectMcp(['envhop', 'mcp', ...flags], person, options);
  onTestFinished(mcp.close);
  return {
    ...mcp,
    person,
    output: async (cmd, input, more) => bodyOf(await mcp.run(cmd, input, more)).trimEnd(),
    /** Waits until the server has cleaned up and gone. The client's own `close` kills it after 4 s. */
    async quit() {
      const closed = new Promise((resolve) => {
        mcp.client.onclose = resolve;
      });
      process.kill(mcp.pid, 'SIGTERM');
      await closed;
    },
    /** Types into a session, and collects what follows until that matches. */
    async typeUntil(session_id, chars, pattern) {
      let seen = await mcp.ok('write_stdin', { session_id, chars, yield_time_ms: 100 });
      for (let tries = 0; tries < 300 && !pattern.test(seen) && !/\] exit/.test(seen); tries++) {
        seen += `\n${await mcp.ok('write_stdin', { session_id, yield_time_ms: 100 })}`;
      }
      expect(seen).toMatch(pattern);
      return seen;
    },
  };
}

/** A server whose caller is in a new, empty folder of the target. */
export async function mcpIn(target, options, context) {
  const mcp = await newMcp(options, context);
  await mcp.ok('env_switch', { target });
  const cwd = await mcp.output('mktemp -d 2>/dev/null || mktemp -d /dev/shm/test-XXXXXX');
  await mcp.ok('env_switch', { target, cwd });
  return { ...mcp, cwd };
}
