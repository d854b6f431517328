#include "core/base/memory/account.h"

static _Thread_local memory_account *current, of_thread;

memory_account *account_current(void) {
    return current ? current : &of_thread;
}

memory_account *account_switch(memory_account *next) {
    SWAP(current, next);
    return next;
}
