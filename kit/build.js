// Writes the Kit's descriptor. A Kit without image content carries its hook inline, so link.sh is copied into it.
import { readFileSync, writeFileSync } from 'node:fs';

/** Raise it with every change to link.sh. */
const HOOK_REVISION = '1.0.0';

const script = readFileSync(new URL('link.sh', import.meta.url), 'utf8');

const descriptor = `# syntax=docker/sandbox-kit:3
# Written by \`node kit/build.js\`, from kit/link.sh.
schemaVersion: "3"
kind: mixin
displayName: Codex conversations on the host
description: Keeps each sandbox's Codex conversations, and no credentials, when the sandbox is removed
version: "\${{ kit.args.version }}"
licenses: [Apache-2.0]
requires: [codex]

args:
  version:
    default: "${HOOK_REVISION}"
    pattern: '^[0-9]+\\.[0-9]+\\.[0-9]+$'
    description: Revision of the linking hook
    buildArg: HOOK_REVISION

capabilities:
  - type: com.docker.sandbox/host-mount@1
    config:
      path: /home/agent/codex-history
      mode: "0700"

  - type: com.docker.sandbox/lifecycle@1
    config:
      install:
        - description: Link Codex's conversations to this sandbox's folder on the host
          user: agent
          env: [SANDBOX_NAME, CODEX_HOME]
          command: &link |
${script.replace(/^(?=.)/gm, ' '.repeat(12))}      startup:
        - description: Save and link again the index of names, which \`codex delete\` replaces
          user: agent
          env: [SANDBOX_NAME, CODEX_HOME]
          command: *link
`;

writeFileSync(new URL('codex-sessions/codex-sessions.yaml', import.meta.url), descriptor);
