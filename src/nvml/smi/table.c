/* What nvidia-smi prints when it is asked nothing. */
#include <stdio.h>
#include <time.h>

#include "nvml/smi/smi.h"

#define WHOLE_RULE "+-----------------------------------------------------------------------------------------+"
#define SPLIT_RULE "+-----------------------------------------+------------------------+----------------------+"

static void print_line(const char *text)
{
    printf("| %-87s |\n", text);
}

static void print_device(nvmlDevice_t device)
{
    printf("| %3s  %-29.29s  Off |   %16s Off |                  N/A |\n", field_value("index", device).text,
           field_value("name", device).text, field_value("pci.bus_id", device).text);
    printf("| N/A   N/A   N/A             N/A /   N/A | %7sMiB / %6sMiB | %6s%% %12s |\n",
           field_value("memory.used", device).text, field_value("memory.total", device).text,
           field_value("utilization.gpu", device).text, field_value("compute_mode", device).text);
    puts("|                                         |                        |                  N/A |");
    puts(SPLIT_RULE);
}

void print_table(const nvmlDevice_t *devices, unsigned count)
{
    struct value driver = field_value("driver_version", NULL);
    printf("%s", ctime(&(time_t){time(NULL)}));
    puts(WHOLE_RULE);
    printf("| NVIDIA-SMI %-22s Driver Version: %-14s CUDA Version: %-8s |\n", driver.text, driver.text,
           cuda_version().text);
    print_line("Every GPU here is simulated by cusim " CUSIM_VERSION ", on the CPU");
    puts(SPLIT_RULE);
    puts("| GPU  Name                 Persistence-M | Bus-Id          Disp.A | Volatile Uncorr. ECC |");
    puts("| Fan  Temp   Perf          Pwr:Usage/Cap |           Memory-Usage | GPU-Util  Compute M. |");
    puts("|                                         |                        |               MIG M. |");
    puts("|=========================================+========================+======================|");
    for (unsigned i = 0; i < count; i++)
        print_device(devices[i]);
    puts("\n" WHOLE_RULE);
    print_line("Processes:");
    puts("|=========================================================================================|");
    print_line(" No running processes found. Each process has simulated GPUs of its own");
    puts(WHOLE_RULE);
}
