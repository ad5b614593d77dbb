import { percentDone } from "../state/selectors.js";

export function Progress({ board }) {
  return <progress max={100} value={percentDone(board)} />;
}
