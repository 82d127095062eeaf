// One question, which one command answers.
import { randomInt } from 'node:crypto';
import { onlyFiles } from '../site.js';

const countIn = (result) => /^\d+$/m.exec(result)[0];

export default {
  name: 'lookup',
  prompt: ({ hosts: [host], name }) =>
    `On my SSH host ${host}, how many lines of ~/${name}/app.log contain ERROR? End your answer with the number.`,

  prepare({ hosts: [host], name, onHost }) {
    const errors = randomInt(100, 400);
    const lines = Array.from({ length: 500 }, (_, index) => `${index < errors ? 'ERROR' : 'INFO'} request ${index}\n`);
    onHost(host, onlyFiles(name, { 'app.log': lines.join('') }));
    return (answer) => answer.match(/\d+/g)?.at(-1) === String(errors);
  },

  scripts: {
    async plain({ shell }, { hosts: [host], name }) {
      return countIn(await shell(`ssh ${host} grep -c ERROR ${name}/app.log`));
    },
    async envhop({ call }, { hosts: [host], name }) {
      return countIn(await call('env_exec', { environment_id: `ssh:${host}`, cmd: `grep -c ERROR ${name}/app.log` }));
    },
  },
};
