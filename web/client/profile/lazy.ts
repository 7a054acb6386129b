export { ProfileChanges } from "./ProfileChanges";
export { ProfileView } from "./ProfileView";
