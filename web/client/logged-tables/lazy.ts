export { TableCard } from "./TableCard";
