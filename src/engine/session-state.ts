import type { Session } from './session.ts';

/** State that a feature keeps for each session. It is made on first use and disposed with the session. */
export function sessionState<State>(
  create: (session: Session) => State,
  dispose?: (state: State) => void | Promise<void>,
): (session: Session) => State {
  return (session) =>
    session.memo.get(create, () => {
      const state = create(session);
      if (dispose) session.onClose(() => dispose(state));
      return state;
    });
}
