import { EnvhopError } from '../base/error.ts';
import { scriptArgv } from '../base/script.ts';
import { firstMatch, type Hop, type HopKind, landingIn, NO_SHELL } from './hop.ts';
import LIST from './scripts/sudo-list.sh';

export const sudo: HopKind = {
  kind: 'sudo',
  parse: sudoHop,
  example: 'root',
  listing: { needs: 'sudo', argv: scriptArgv(LIST), read: (rows) => rows.flatMap(accountsIn) },
};

function sudoHop(user: string): Hop {
  if (!/^\w[\w.@-]*$/.test(user))
    throw new EnvhopError('invalid-input', "a sudo hop is sudo:USER, with an account's name");
  const rule = `"YOU ALL=(${user}) NOPASSWD: ALL"`;
  return {
    id: `sudo:${user}`,
    client: 'sudo',
    sameMachine: true,
    entersAccount: true,
    // sudo keeps the caller's folder, which the account may be unable to read.
    wrap: (inner) => ['sudo', '-n', '-H', '-u', user, '--', ...landingIn('', inner)],
    explain: (output) =>
      firstMatch(output, [
        [/unknown user|no such user/, 'there is no such account', `Check its name with \`id ${user}\` there.`],
        [
          /a password is required|authentication is required/,
          'sudo wants a password, or has no rule for this',
          `envhop never gives sudo a password. Have the rule ${rule} added with visudo, or log in as ${user} over ssh.`,
        ],
        [/must have a tty/, 'sudo insists on a terminal', 'Have "Defaults:YOU !requiretty" added with visudo.'],
        [/not in the sudoers|not allowed to execute/, 'sudo does not allow it', `Have the rule ${rule} added.`],
        [/"no new privileges" flag/, 'sudo cannot gain privileges there', 'Enter that place as the account instead.'],
        [/sh: command not found/, ...NO_SHELL],
      ]),
    lookUp: { argv: ['id', '-u', '--', user], first: false, read: (uid) => ({ identity: uid.trim().slice(0, 20) }) },
  };
}

function accountsIn([self, rule = '']: readonly string[]): string[][] {
  const [, users = '', commands = ''] = /^([^:)]*)[^)]*\).*?NOPASSWD: (.*)$/.exec(rule) ?? [];
  if (!/(^|, |: )(ALL|(\/usr)?\/bin\/sh)(,|$)/.test(commands.split(/\bPASSWD:/)[0] ?? '')) return [];
  const accounts = users.split(',').map((user) => user.trim().replace(/^ALL$/, 'root'));
  return accounts.filter((user) => user !== self).map((user) => [user, 'no password']);
}
