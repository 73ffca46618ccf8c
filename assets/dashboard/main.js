import { followArrowKeys } from "./keys.js";
import { keepLive } from "./live.js";
import { offerThemes } from "./theme.js";

offerThemes(document.getElementById("theme"));
followArrowKeys();
keepLive();
