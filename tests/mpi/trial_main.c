int trial_main(int argc, char **argv);

int main(int argc, char **argv)
{
    return trial_main(argc, argv);
}
