#pragma once

#define WARPLINE_VERSION "0.1.0"
