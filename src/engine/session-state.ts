import type { Session } from './session.ts';

/** Gives a feature something of its own in each session, made on first use and disposed with the session. */
export function sessionState<State>(
  create: (session: Session) => State,
  dispose?: (state: State) => void | Promise<void>,
): (session: Session) => State {
  const states = new WeakMap<Session, State>();
  return (session) => {
    if (!states.has(session)) {
      const state = create(session);
      states.set(session, state);
      if (dispose) session.onClose(() => dispose(state));
    }
    return states.get(session) as State;
  };
}
