import { useEffect, useReducer } from "react";
import { reducer } from "../state/reducer.js";
import { load, save } from "../state/storage.js";

export function useBoard() {
  const [board, dispatch] = useReducer(reducer, localStorage, load);
  useEffect(() => save(localStorage, board), [board]);
  return [board, dispatch];
}
