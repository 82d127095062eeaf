// The demo's second script for the model: a server on a container's loopback is opened on this machine.
import { envhopCall } from '../lab/agent.js';

const WRITE = 'mkdir /site && echo "<h1>Served by $LAB_HOST</h1>" >/site/index.html';
const SERVE = 'httpd -p 127.0.0.1:8000 -h /site';

/** `report(action, result)` gets each call with what the model really got. Returns the URL that it was given. */
export async function servePage(agent, target, report) {
  report(`env_switch ${target}`, await agent.switch(target));
  const result = await agent.shell(`${WRITE} && ${SERVE}`);
  report(`$ ${SERVE}`, [result, ...agent.told.filter((note) => note.startsWith('A command now listens'))].join('\n'));
  const forwarded = await agent.call(envhopCall('env_forward', { port: 8000 }));
  report('env_forward 8000', forwarded);
  return /http:\/\/localhost:\d+/.exec(forwarded)?.[0];
}
