package com.example.bloom;

import org.springframework.boot.autoconfigure.SpringBootApplication;

/** Stands for your application: Spring Boot finds the two components from here. */
@SpringBootApplication
public class Application {}
