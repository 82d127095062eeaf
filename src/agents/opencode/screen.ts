// Runs inside OpenCode's TUI. It shows the target on the last line, and envhop's messages and questions.
import { connect } from 'node:net';
// @ts-expect-error OpenCode supplies this module.
import { createElement, insert, spread } from '@opentui/solid';
// @ts-expect-error And this one.
import { createSignal } from 'solid-js';
import { callsOver } from '../plugin-socket.ts';
import type { Host } from './host.ts';
import { sessionFrom, type Theirs } from './sessions.ts';

export interface Screen {
  tell(message: string): void;
  choose(question: string, choices: string[]): Promise<string | undefined>;
}

const REFRESH_MS = 250;

async function tui({ ui, slots, route, state, theme, lifecycle }: Theirs, { socket }: { socket: string }) {
  const screen: Screen = {
    tell: (message) => ui.toast({ title: 'envhop', message, duration: 8000 }),
    choose: (title, choices) =>
      new Promise((resolve) => {
        const options = choices.map((choice) => ({ title: choice, value: choice }));
        const onSelect = ({ value }: Theirs) => ui.dialog.clear(resolve(value));
        ui.dialog.replace(() => ui.DialogSelect({ title, options, onSelect }), resolve);
      }),
  };
  const host = callsOver<Host, Screen>(connect(socket).unref(), () => screen);
  await host.attachScreen();
  const [line, setLine] = createSignal('');
  function ask() {
    const shown = state.session.get(route.current.params?.sessionID);
    return host.status(shown ? sessionFrom(shown) : null);
  }
  const timer = setInterval(() => ask().then(setLine, ({ message }) => setLine(message)), REFRESH_MS);
  lifecycle.onDispose(() => clearInterval(timer));
  function app_bottom() {
    const text = createElement('text');
    spread(text, { fg: theme.current.accent, marginLeft: 2 });
    insert(text, line);
    return text;
  }
  slots.register({ slots: { app_bottom } });
}

export default { id: 'envhop-screen', tui };
