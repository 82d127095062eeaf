import { expect, test } from 'vitest';
import { parseHop, parseTarget } from '../../src/hops/target.ts';
import { explainFailure, HopError } from '../../src/link/errors.ts';

const errorFor = (id, output) => new HopError(parseTarget(id), parseHop(id), explainFailure(parseHop(id), output));

test.for([
  ['ssh:a', 'ssh: connect to host a port 22: Host is down'],
  ['ssh:a', 'ssh: connect to host a port 22: Network is down'],
  ['ssh:a', "ssh: connect to host a port 22: Can't assign requested address"],
  ['ssh:a', 'ssh: Could not resolve hostname a: nodename nor servname provided, or not known'],
  ['ssh:a', 'channel 0: open failed: connect failed\nConnection closed by UNKNOWN port 65535'],
  ['ssh:a', 'kex_exchange_identification: read: Connection reset by peer'],
  ['ssh:a', ''],
  ['k8s:a', 'Unable to connect to the server: net/http: TLS handshake timeout'],
  ['k8s:a', 'error: error sending request: unexpected EOF'],
  ['docker:a', 'Cannot connect to the Docker daemon at unix:///run/docker.sock.'],
  ['docker:a', 'OCI runtime exec failed: unable to start container process: procReady not received'],
  ['slurm:1', 'slurm_load_jobs error: Unable to contact slurm controller (connect failure)'],
])('%s may be reached later after %j', ([id, output]) => {
  expect(errorFor(id, output)).toMatchObject({ code: 'unreachable', retryable: true });
});

test.for([
  ['ssh:a', 'dev@a: Permission denied (publickey).'],
  ['ssh:a', 'dev@gate: Permission denied (password).\nConnection closed by UNKNOWN port 65535'],
  ['ssh:a', 'Host key verification failed.'],
  ['ssh:a', 'Your account has expired; please contact your system administrator'],
  ['k8s:a', 'error: You must be logged in to the server (Unauthorized)'],
  ['docker:a', 'Error response from daemon: No such container: a'],
  ['sudo:root', 'sudo: a password is required'],
])('%s is not tried again unasked after %j', ([id, output]) => {
  expect(errorFor(id, output)).toMatchObject({ code: 'hop-refused', retryable: false });
});
