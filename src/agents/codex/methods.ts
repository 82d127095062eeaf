// The names of all of Codex's requests and notifications that envhop sends or reads. A test checks each against the
// pinned Codex: the app-server's against its schema, and the exec-server's against the program.

export const CLIENT_REQUESTS = {
  accountLoginStart: 'account/login/start',
  commandExec: 'command/exec',
  configRead: 'config/read',
  configRequirementsRead: 'configRequirements/read',
  configValueWrite: 'config/value/write',
  environmentAdd: 'environment/add',
  environmentInfo: 'environment/info',
  hooksList: 'hooks/list',
  initialize: 'initialize',
  mcpServerToolCall: 'mcpServer/tool/call',
  reviewStart: 'review/start',
  skillsList: 'skills/list',
  threadBackgroundTerminalsList: 'thread/backgroundTerminals/list',
  threadEnvironmentAttach: 'thread/environment/attach',
  threadFork: 'thread/fork',
  threadInjectItems: 'thread/inject_items',
  threadList: 'thread/list',
  threadRead: 'thread/read',
  threadResume: 'thread/resume',
  threadSettingsUpdate: 'thread/settings/update',
  threadShellCommand: 'thread/shellCommand',
  threadStart: 'thread/start',
  threadUnsubscribe: 'thread/unsubscribe',
  turnInterrupt: 'turn/interrupt',
  turnSettingsUpdate: 'turn/settings/update',
  turnStart: 'turn/start',
  turnSteer: 'turn/steer',
} as const;

export const CLIENT_NOTIFICATIONS = { initialized: 'initialized' } as const;

export const SERVER_REQUESTS = {
  itemCommandExecutionRequestApproval: 'item/commandExecution/requestApproval',
  itemFileChangeRequestApproval: 'item/fileChange/requestApproval',
  itemToolRequestUserInput: 'item/tool/requestUserInput',
  mcpServerElicitationRequest: 'mcpServer/elicitation/request',
} as const;

export const SERVER_NOTIFICATIONS = {
  hookCompleted: 'hook/completed',
  hookStarted: 'hook/started',
  itemAutoApprovalReviewCompleted: 'item/autoApprovalReview/completed',
  itemCommandExecutionOutputDelta: 'item/commandExecution/outputDelta',
  itemCommandExecutionTerminalInteraction: 'item/commandExecution/terminalInteraction',
  itemCompleted: 'item/completed',
  itemFileChangeOutputDelta: 'item/fileChange/outputDelta',
  itemFileChangePatchUpdated: 'item/fileChange/patchUpdated',
  itemStarted: 'item/started',
  serverRequestResolved: 'serverRequest/resolved',
  skillsChanged: 'skills/changed',
  threadSettingsUpdated: 'thread/settings/updated',
  threadStarted: 'thread/started',
  threadTokenUsageUpdated: 'thread/tokenUsage/updated',
  turnCompleted: 'turn/completed',
  turnDiffUpdated: 'turn/diff/updated',
  turnStarted: 'turn/started',
  warning: 'warning',
} as const;

/** Between Codex's clients and its app-server. */
export const APP_SERVER = {
  ...CLIENT_REQUESTS,
  ...CLIENT_NOTIFICATIONS,
  ...SERVER_REQUESTS,
  ...SERVER_NOTIFICATIONS,
} as const;

export const EXEC_REQUESTS = {
  capabilityRootsDiscover: 'capabilityRoots/discoverV1',
  environmentInfo: 'environment/info',
  environmentStatus: 'environment/status',
  fsCanonicalize: 'fs/canonicalize',
  fsCreateDirectory: 'fs/createDirectory',
  fsGetMetadata: 'fs/getMetadata',
  fsGetMetadataBatch: 'fs/getMetadataBatch',
  fsReadDirectory: 'fs/readDirectory',
  fsReadFile: 'fs/readFile',
  fsRemove: 'fs/remove',
  fsWalk: 'fs/walk',
  fsWriteFile: 'fs/writeFile',
  initialize: 'initialize',
  processRead: 'process/read',
  processSignal: 'process/signal',
  processStart: 'process/start',
  processTerminate: 'process/terminate',
  processWrite: 'process/write',
} as const;

export const PROCESS_EVENTS = {
  processClosed: 'process/closed',
  processExited: 'process/exited',
  processOutput: 'process/output',
} as const;

/** Between the app-server and what runs its tools in a target. */
export const EXEC_SERVER = { ...EXEC_REQUESTS, ...PROCESS_EVENTS, initialized: 'initialized' } as const;

export const isOneOf = (method: string, ...methods: readonly string[]): boolean => methods.includes(method);

export const opensThread = (method: string): boolean =>
  isOneOf(method, APP_SERVER.threadStart, APP_SERVER.threadResume, APP_SERVER.threadFork);

// These two go by a method's family, so that they also hold for what a newer Codex adds to it.

export const asksForApproval = (method: string): boolean => method.endsWith('/requestApproval');

/** Whether a reply or a notification can carry a thread's items. */
export const mayHoldItems = (method: string): boolean =>
  /^(thread|turn|review)\//.test(method) || isOneOf(method, APP_SERVER.itemStarted, APP_SERVER.itemCompleted);
